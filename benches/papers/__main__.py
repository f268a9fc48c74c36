"""Run the experiments of both papers, and print their tables beside the published ones."""

from benches.papers import order_examples, two_way

print("# Learning from Order Examples\n")
order_examples.main()
print("# Predictive Learning in Two-way Datasets\n")
two_way.main()
