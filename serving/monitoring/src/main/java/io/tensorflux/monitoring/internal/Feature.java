package io.tensorflux.monitoring.internal;

/**
 * One thing that is measured in each row.
 *
 * @param side {@code input} or {@code output}
 * @param name the tensor's name, then {@code [INDEX]} for an element or {@code .SUMMARY}
 */
record Feature(String side, String name) {

	@Override
	public String toString() {
		return this.side + " " + this.name;
	}

}
