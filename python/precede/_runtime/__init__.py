"""What any program needs: argument checks, array types, atomic writes, progress and threads."""
