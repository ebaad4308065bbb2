"""How large an input may be. Each limit is a setting, and a refusal names it."""

from pydantic import BaseModel, Field

from marginline.errors import TooLarge

MB = 1024 * 1024


class Limits(BaseModel):
    max_body_bytes: int = Field(512 * MB, gt=0, description="Bytes in a request body")
    max_decompressed_bytes: int = Field(
        2048 * MB, gt=0, description="Bytes that a gzip, xlsx or Parquet file unpacks to"
    )
    max_nesting: int = Field(32, gt=0, description="Depth of a JSON body")
    max_rows: int = Field(10_000_000, gt=0, description="Rows in a table")
    max_features: int = Field(
        1_000_000, gt=0, description="Columns in a table, and terms after encoding"
    )
    max_cells: int = Field(
        250_000_000, gt=0, description="Stored numbers in a table, an encoded matrix or a result"
    )
    max_classes: int = Field(100, gt=1, description="Classes in a fit")
    max_epochs: int = Field(100_000, gt=0, description="Epochs of a perceptron, over all resumes")
    max_resolution: int = Field(1000, gt=1, description="Grid points on an axis")
    max_candidates: int = Field(400, gt=0, description="Combinations of C and gamma in a tuning")
    max_preview_rows: int = Field(5000, gt=0, description="Rows in a preview")
    max_explained_rows: int = Field(100, gt=0, description="Rows explained in one request")

    def check(self, limit: str, amount: int, what: str, advice: str = "Send less") -> None:
        """Refuse an `amount` of `what` (a plural, such as "rows") that is past the named limit."""
        allowed = getattr(self, limit)
        if amount > allowed:
            raise TooLarge(
                f"Too many {what}: {amount:,}, and the limit is {allowed:,}. "
                f"{advice}, or raise MARGINLINE_{limit.upper()}."
            )
