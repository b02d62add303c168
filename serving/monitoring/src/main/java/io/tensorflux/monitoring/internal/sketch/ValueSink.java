package io.tensorflux.monitoring.internal.sketch;

/** Takes the values of one feature, which are all numbers or all categories. */
public interface ValueSink {

	void add(double number);

	void add(String category);

}
