"""What a Python tool returns, as JSON that keeps every row, label and digit."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy
import pandas
from pydantic_core import to_jsonable_python


def as_text(result: object) -> str:
    return result if isinstance(result, str) else json.dumps(_plain(result), ensure_ascii=False)


def _plain(value: Any) -> object:
    if isinstance(value, pandas.Series) and value.index.is_unique:
        return _plain(value.to_dict())
    if isinstance(value, pandas.Series | pandas.DataFrame):
        return _records(pandas.DataFrame(value))
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _plain(dataclasses.asdict(value))
    if isinstance(value, numpy.ndarray) and value.ndim == 0:
        return _plain(value[()])
    if isinstance(value, list | tuple | set | numpy.ndarray | pandas.Index):
        return [_plain(item) for item in value]
    if isinstance(value, numpy.datetime64):
        return _plain(pandas.Timestamp(value))
    if isinstance(value, numpy.generic):
        return _plain(value.item())
    if value is pandas.NaT or value is pandas.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return to_jsonable_python(value, fallback=str, inf_nan_mode="null")


def _records(frame: pandas.DataFrame) -> object:
    """Rows' labels are kept, unless they only count the rows or repeat columns."""
    is_numbered = frame.index.name is None and frame.index.equals(pandas.RangeIndex(len(frame)))
    is_repeated = all(name in frame.columns for name in frame.index.names)
    frame = frame.reset_index(drop=is_numbered or is_repeated, allow_duplicates=True)
    if not frame.columns.is_unique:
        return _plain({"columns": frame.columns, "rows": list(frame.itertuples(index=False))})
    return _plain(frame.to_dict("records"))
