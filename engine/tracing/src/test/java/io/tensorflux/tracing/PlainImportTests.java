package io.tensorflux.tracing;

/** Compares the graphs as they were saved or traced. */
class PlainImportTests extends ImportTest {

	PlainImportTests() {
		super(false);
	}

}
