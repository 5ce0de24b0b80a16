from concurrent.futures import ThreadPoolExecutor

import pytest

from trident.errors import DamagedStoreError, TridentError
from trident.store.database import reading, transaction
from trident.store.marks import get_mark, set_mark


def test_a_failed_transaction_leaves_nothing(home):
    with pytest.raises(ZeroDivisionError), transaction(home) as db:
        set_mark(db, "kept", True)
        raise ZeroDivisionError
    with reading(home) as db:
        assert get_mark(db, "kept") is None


def test_concurrent_writers_lose_nothing(home):
    def count(_):
        with transaction(home) as db:
            set_mark(db, "count", get_mark(db, "count", 0) + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(20)))
    with reading(home) as db:
        assert get_mark(db, "count") == 20


def test_a_store_from_a_newer_release_is_refused_untouched(home):
    with transaction(home) as db:
        db.execute("INSERT INTO migrations VALUES (99)")
    before = home.database.read_bytes()
    with pytest.raises(TridentError, match="format version 99"), transaction(home):
        pass
    assert home.database.read_bytes() == before


def test_a_damaged_store_names_the_way_back(home):
    home.database.write_bytes(b"not a database" * 1000)
    with pytest.raises(DamagedStoreError, match="snapshot restore"), reading(home):
        pass
