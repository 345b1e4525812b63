"""Imported once by the process that workers are copied from."""

import gc
import signal

signal.signal(signal.SIGINT, signal.SIG_IGN)  # the build that started it ends it
gc.disable()  # collecting during imports finds nothing, and costs a tenth of their time

import regmill.data.readers  # noqa: E402
import regmill.engine.execute  # noqa: E402
import regmill.present.figures.registry  # noqa: E402
import regmill.stages.numeric.diagnose  # noqa: E402
import regmill.stages.numeric.fit  # noqa: E402
import regmill.stages.numeric.ingest  # noqa: E402, F401

gc.freeze()
gc.enable()
