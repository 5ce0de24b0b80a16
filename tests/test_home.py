from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from trident import TridentError


def take(home, timeout_seconds=0):
    with home.lock("store", timeout_seconds):
        return True


def test_a_lock_nests_and_shuts_out_other_threads_until_it_is_released(home):
    with ThreadPoolExecutor(1) as other:
        with home.lock("store"):
            assert take(home)
            with pytest.raises(TridentError, match="holds the store lock"):
                other.submit(take, home, 0.05).result()
        assert other.submit(take, home).result()


def test_giving_up_on_a_lock_file_leaves_it_free_for_other_threads(home):
    with ThreadPoolExecutor(1) as holder, ThreadPoolExecutor(1) as other:
        file = FileLock(home.path / "locks" / "store.lock")
        holder.submit(file.acquire).result()
        with pytest.raises(TridentError, match="holds the store lock"):
            take(home, 0.05)
        holder.submit(file.release).result()
        assert other.submit(take, home).result()
