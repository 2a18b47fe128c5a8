"""xgboost's model files: `encoding` turns bytes into a document, `reading` and `writing` give it meaning."""

from refimpl.model_file.encoding import encoded, write_file
from refimpl.model_file.reading import read_model
from refimpl.model_file.writing import model_document

__all__ = ["encoded", "model_document", "read_model", "write_file"]
