from concurrent.futures import ThreadPoolExecutor
from functools import partial

from trident.files import save_atomic


def test_threads_that_save_one_file_leave_one_whole_version(tmp_path):
    path = tmp_path / "notes" / "status.md"
    versions = [bytes([n]) * 100_000 for n in range(32)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(partial(save_atomic, path), versions))
    assert path.read_bytes() in versions
    assert list(path.parent.iterdir()) == [path]
