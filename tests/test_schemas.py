import pytest

from trident.errors import TridentError
from trident.schemas.buckets import ENTRIES
from trident.schemas.checking import checked_rows

ENTRY = {"id": "a1", "audience": "owner", "status": "active"}


def test_rows_that_pass_come_back_as_a_table():
    assert checked_rows(ENTRIES, [ENTRY]).to_pylist() == [ENTRY]
    assert checked_rows(ENTRIES, []).num_rows == 0


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        ([ENTRY | {"audience": "sender:private"}], "audience"),
        ([ENTRY | {"id": "private"}] * 2, "id"),
        ([ENTRY | {"status": None}], "status"),
    ],
)
def test_a_failed_check_names_its_column_and_quotes_no_value(rows, column):
    with pytest.raises(TridentError, match=f"bucket entries failed a check on `{column}`") as failure:
        checked_rows(ENTRIES, rows)
    assert "private" not in str(failure.value)
