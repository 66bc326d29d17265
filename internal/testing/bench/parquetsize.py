"""Writes a Parquet file again with DuckDB and with pyarrow, with zstd, for the benchmark. Arguments: the three files."""

import sys

import duckdb
import pyarrow.parquet

source, by_duckdb, by_pyarrow = sys.argv[1:]
duckdb.read_parquet(source).write_parquet(by_duckdb, compression="zstd")
pyarrow.parquet.write_table(pyarrow.parquet.read_table(source), by_pyarrow, compression="zstd")
