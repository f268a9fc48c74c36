from precede._runtime import threads as blas


def test_calls_that_overlap_leave_the_threads_as_they_were(monkeypatch):
    class Library:
        num_threads = 4

        def set_num_threads(self, count):
            self.num_threads = count

    library = Library()
    monkeypatch.setattr(blas, "_libraries", lambda: [library])
    with blas.threads_for(blas.SMALL + 1):
        assert library.num_threads == 4
    first, second = blas.threads_for(1), blas.threads_for(1)
    first.__enter__()
    with second:
        assert library.num_threads == 1
        first.__exit__(None, None, None)
    assert library.num_threads == 4
