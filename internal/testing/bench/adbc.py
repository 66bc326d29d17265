"""Exports tables with ADBC and pyarrow, for the benchmark. Each line of stdin is a format, a table and a file."""

import sys

import adbc_driver_postgresql.dbapi
import pyarrow.csv
import pyarrow.parquet

with adbc_driver_postgresql.dbapi.connect(sys.argv[1], autocommit=True) as conn:
    for line in sys.stdin:
        kind, table, path = line.rstrip("\n").split(" ", 2)
        with conn.cursor() as cursor:
            cursor.execute("SELECT * FROM " + table)
            batches = cursor.fetch_record_batch()
            if kind == "csv":
                writer = pyarrow.csv.CSVWriter(path, batches.schema)
            else:
                writer = pyarrow.parquet.ParquetWriter(path, batches.schema, compression="zstd")
            with writer:
                for batch in batches:
                    writer.write_batch(batch)
        print("done", flush=True)
