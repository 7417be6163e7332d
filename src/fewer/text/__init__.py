"""Messages to columns, by a pretrained encoder. PyTorch is imported only when one runs."""

from fewer.text.columns import embed_columns
from fewer.text.encoders import Encoder, resolve_encoder

__all__ = ["Encoder", "embed_columns", "resolve_encoder"]
