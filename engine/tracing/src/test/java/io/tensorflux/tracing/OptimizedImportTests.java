package io.tensorflux.tracing;

import org.junit.jupiter.api.Tag;

/** Compares the faster graphs. Each of some hundred graphs needs a trial of its own. */
@Tag("slow")
class OptimizedImportTests extends ImportTest {

	OptimizedImportTests() {
		super(true);
	}

}
