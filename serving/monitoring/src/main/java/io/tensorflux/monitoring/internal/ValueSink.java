package io.tensorflux.monitoring.internal;

/** Takes the values of one feature, which are all numbers or all categories. */
interface ValueSink {

	void add(double number);

	void add(String category);

}
