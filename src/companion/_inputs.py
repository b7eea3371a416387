"""The one place where users' tables and labels become arrays, or get an error that names why."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

Array = NDArray[Any]  # of 64-bit floats, unless it indexes
Table = Any  # nested lists, an array, a tensor or a data frame
Label = str | int | float | bool


def _untensor(values: Any) -> Any:
    if not hasattr(values, "detach"):
        return values
    values = values.detach().cpu()
    return (values.double() if values.is_floating_point() else values).numpy()


def column_names(X: Table, count: int) -> list[Any]:
    """A data frame's column names; positions for anything else."""
    return list(getattr(X, "columns", range(count)))


def row_names(table: Any) -> list[Any] | None:
    """The index of a data frame or a series; None for anything else."""
    return list(table.index) if hasattr(table, "iloc") else None


def check_order(a: Any, b: Any, what: str) -> None:
    """Values are matched by position, so refuse two lists of the same names in two orders."""
    if a is not None and b is not None and list(a) != list(b) and set(a) == set(b):
        raise ValueError(
            f"{what} have the same names in different orders. Put them in one order, or pass "
            "an array to match by position."
        )


def _number(value: Any, where: str) -> float:
    if value is None or type(value).__name__ == "NAType":
        return np.nan
    try:
        if not isinstance(value, str | bytes):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"{where} holds {value!r:.60}, which is not a number. Convert or drop the column; "
        "if it came from a CSV file, check the separator and the decimal mark."
    )


def as_matrix(X: Table, name: str = "X", *, min_rows: int = 1, varying: bool = False) -> Array:
    """A finite float matrix copied from `X`. With `varying`, no column may be constant."""
    if sparse.issparse(X):
        raise ValueError(f"{name} is sparse; pass {name}.toarray().")
    try:
        raw = np.asarray(_untensor(X))
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length; make it a table.") from None
    if raw.ndim != 2:
        raise ValueError(
            f"{name} must be a table of rows and columns, not of shape {raw.shape}. "
            "Reshape your data: a single column is array.reshape(-1, 1)."
        )
    if raw.shape[1] == 0:
        raise ValueError(
            f"{name} has 0 feature(s) (shape={raw.shape}) while a minimum of 1 is required."
        )
    names = column_names(X, raw.shape[1])
    if raw.dtype.kind == "c":
        raise ValueError(f"Complex data not supported; split {name} into real columns.")
    if raw.dtype.kind in "mM":
        raise ValueError(f"Column {names[0]!r} of {name} holds times; convert them to numbers.")
    if raw.dtype.kind in "biuf":
        values = np.array(np.ma.filled(X.astype(float), np.nan) if np.ma.isMA(X) else raw, float)
    else:
        values = np.empty(raw.shape)
        for j, column in enumerate(np.asarray(X, dtype=object).T):
            where = f"Column {names[j]!r} of {name}"
            values[:, j] = [_number(value, where) for value in column]
    if not np.isfinite(values).all():
        rows, columns = np.nonzero(~np.isfinite(values))
        what = "a gap (NaN)" if np.isnan(values[rows[0], columns[0]]) else "an infinity"
        raise ValueError(
            f"Column {names[columns[0]]!r} of {name} has {what} in row {rows[0]}, counting from 0."
            f" Drop or fill the {len(set(rows))} row(s) with such values."
        )
    if len(values) < min_rows:
        raise ValueError(
            f"{name} has too few rows: {len(values)} sample(s), and {min_rows} are needed."
        )
    if varying and (constant := np.flatnonzero(np.ptp(values, axis=0) == 0)).size:
        raise ValueError(f"Column {names[constant[0]]!r} of {name} is constant; drop it.")
    return values


def record_columns(model: Any, X: Table, count: int) -> None:
    """Note the training data's columns on a model, as scikit-learn does."""
    model.n_features_in_ = count
    names = column_names(X, count)
    model._columns = names if hasattr(X, "columns") else None  # also if they are not strings
    vars(model).pop("feature_names_in_", None)
    if all(isinstance(name, str) for name in names):
        model.feature_names_in_ = np.array(names, dtype=object)


def new_data(model: Any, X: Table) -> Array:
    """Validate `X` against the columns that a fitted model has seen."""
    check_is_fitted(model)
    if hasattr(X, "columns") and model._columns is not None:
        given, fitted = list(X.columns), model._columns
        if given != fitted:
            missing = [name for name in fitted if name not in given]
            extra = [name for name in given if name not in fitted]
            raise ValueError(
                (f"X lacks the columns {missing}. " if missing else "")
                + (f"X has the unexpected columns {extra}. " if extra else "")
                + ("" if missing or extra else f"X has its columns in another order: {given}. ")
                + f"Pass X[{fitted}], as at fit."
            )
    values = as_matrix(X)
    if values.shape[1] != model.n_features_in_:
        raise ValueError(
            f"X has {values.shape[1]} features, but {type(model).__name__} is expecting "
            f"{model.n_features_in_} features as input."
        )
    return values


def as_codes(Z: Table, dimension: int, names: Any = None) -> Array:
    """Validate latent codes of a known dimension, whose columns may have known names."""
    check_order(getattr(Z, "columns", None), names, "The columns of Z and of the model's codes")
    values = as_matrix(Z, "Z")
    if values.shape[1] != dimension:
        raise ValueError(f"Z has {values.shape[1]} columns, but the codes have {dimension}.")
    return values


def as_labels(labels: Any, rows: int | None = None, name: str = "environment") -> list[Label]:
    """One plain Python string or number for each of `rows` rows."""
    if isinstance(labels, str) or not (
        isinstance(labels, Iterable) or hasattr(labels, "__array__")
    ):
        raise ValueError(
            f"{name} must list a label for each row, as a column does; got {labels!r}."
        )
    raw = np.asarray(
        _untensor(labels) if hasattr(labels, "__array__") else list(labels), dtype=object
    )
    if raw.ndim == 2 and raw.shape[1] == 1:
        raw = raw[:, 0]
    if raw.ndim != 1:
        raise ValueError(
            f"{name} must hold one label a row, not have shape {raw.shape}. Join several "
            "columns into one string, or turn indicator columns into one label."
        )
    if rows not in (None, len(raw)):
        raise ValueError(f"{name} has {len(raw)} labels for {rows} rows; give one a row.")
    plain = [label.item() if getattr(label, "ndim", None) == 0 else label for label in raw]
    for row, label in enumerate(plain):
        if not isinstance(label, Label) or (isinstance(label, float) and not np.isfinite(label)):
            raise ValueError(
                f"{name} has {label!r:.60} in row {row}, counting from 0. A label is a string "
                "or a finite number; use .astype(str), or drop the row if its label is missing."
            )
    return plain


def as_count(value: Any, name: str, least: int = 1) -> int:
    """Validate a setting that is a whole number."""
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def as_noise(noise: Any, X: Table, scale: Array) -> Array:
    """One positive standard deviation a column, from one number or one for each."""
    columns = len(scale)
    check_order(row_names(noise), getattr(X, "columns", None), "noise and the columns of X")
    values = as_matrix(np.reshape(_untensor(noise), (1, -1)), "noise")[0]
    if len(values) not in (1, columns) or (values <= 0).any():
        raise ValueError(
            f"noise must be one positive number, or one for each of the {columns} columns; "
            f"got {noise!r}."
        )
    if (tiny := np.flatnonzero(values < 1e-5 * scale)).size:
        raise ValueError(
            f"noise is under 1e-5 of the spread of column {column_names(X, columns)[tiny[0]]!r}, "
            f"which is {scale[tiny[0]]:.3g}. Give it in that column's units, or leave it out."
        )
    return np.broadcast_to(values, columns).copy()


def warn_if_dependent(x: Array, names: list[Any]) -> None:
    """Warn when a column is a linear function of earlier ones, so that no density exists."""
    left_over = np.abs(np.diag(np.linalg.qr((x - x.mean(0)) / x.std(0), mode="r")))
    if (dependent := np.flatnonzero(left_over < 1e-7 * np.sqrt(len(x)))).size:
        warnings.warn(
            f"Column {names[dependent[0]]!r} is a linear function of the columns before it, "
            "which can spoil the codes. Drop it.",
            stacklevel=4,
        )
