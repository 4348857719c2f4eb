"""Names that derive from content, so that they change exactly when the content does."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Twelve hexadecimal digits for any JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]
