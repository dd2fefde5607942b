"""Write the bundled `arabic-roots`: uv run --with mazini==0.2.2 scripts/derive_arabic_roots.py

The roots are from Wael Tellat's package mazini, after the tables of Marwan al-Bawwab and Yahya Mir Alam,
both under CC BY 4.0. This keeps the triliteral ones, and writes them in IPA.
"""

from mazini.lexicon import lexicon_roots

from ocp_models.bundled import BUNDLED
from ocp_models.formats.arabic import transcribe

roots = transcribe(" ".join(root for root in lexicon_roots() if len(root) == 3), "arabic")
BUNDLED["arabic-roots"].path.write_text("\n".join(roots) + "\n", "utf-8")
