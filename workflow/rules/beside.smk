# For a project whose Snakefile has rules of its own, and does not include regmill's.

import os


include: os.path.abspath("Snakefile" if os.path.isfile("Snakefile") else "workflow/Snakefile")
include: "regmill.smk"
