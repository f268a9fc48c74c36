from precede._runtime import threads


def test_calls_that_overlap_leave_the_threads_as_they_were(monkeypatch):
    class Library:
        num_threads = 4

        def set_num_threads(self, count):
            self.num_threads = count

    library = Library()
    monkeypatch.setattr(threads, "_libraries", lambda _: [library])
    with threads.one_blas_thread(when=False):
        assert library.num_threads == 4
    first, second = threads.one_blas_thread(), threads.one_blas_thread()
    first.__enter__()
    with second:
        assert library.num_threads == 1
        first.__exit__(None, None, None)
    assert library.num_threads == 4
