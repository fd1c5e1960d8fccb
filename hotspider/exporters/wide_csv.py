"""`-O out.csv` with a column for every field of every source."""

import json
import tempfile
from typing import Any, BinaryIO

from itemadapter import ItemAdapter
from scrapy.exporters import BaseItemExporter

from hotspider.parsing.spreadsheet import cell_text, csv_lines, write_csv


class WideCsvExporter(BaseItemExporter):
    """The columns are known only at the end, so the rows wait in a temporary file until then."""

    def __init__(self, file: BinaryIO, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._file = file
        self._rows = tempfile.TemporaryFile("w+")  # noqa: SIM115 (finish_exporting closes it)
        self._columns = dict.fromkeys(self.fields_to_export or ())

    def export_item(self, item: Any) -> None:
        fields = dict(ItemAdapter(item))
        extra = {f"extra.{name}": value for name, value in fields.pop("extra", {}).items()}
        row = {
            name: v if isinstance(v, int | float) else cell_text(v) for name, v in (fields | extra).items()
        }
        if not self.fields_to_export:
            self._columns.update(dict.fromkeys(row))
        self._rows.write(json.dumps(row) + "\n")

    def finish_exporting(self) -> None:
        with self._rows:
            self._rows.seek(0)
            rows = ([row.get(column) for column in self._columns] for row in map(json.loads, self._rows))
            if self._file.seekable() and self._file.tell():  # `-o` appends, and a second BOM would be text
                self._file.writelines(csv_lines([row]) for row in (self._columns, *rows))
            elif self._columns:
                write_csv(self._file, self._columns, rows)
