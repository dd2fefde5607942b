"""The science: data, file formats, networks and grammars, usable in a notebook with no server."""
