"""The records cover the catalogue, and the docs match them."""

from .doc_tables import generate_files
from .records import RECORDS


def test_distribution_has_a_complete_record(catalogue_entry):
    assert catalogue_entry.name in RECORDS, "add a record to records.py"
    record = RECORDS[catalogue_entry.name]
    assert record.invalid
    assert record.plot_parameters
    if not catalogue_entry.by_rows:
        assert record.cdf
        assert record.long_run
        assert catalogue_entry.default_dtype in record.dtypes


def test_generated_docs_are_current():
    for file, contents in generate_files().items():
        assert file.read_text() == contents, "run `make generate-docs`"
