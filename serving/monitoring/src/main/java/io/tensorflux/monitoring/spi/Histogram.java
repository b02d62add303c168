package io.tensorflux.monitoring.spi;

import java.util.List;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * Two distributions over the same bins: a baseline and recent rows, or the outputs of an
 * old version and a new one.
 *
 * @param psi the population stability index, which is zero for equal distributions
 * @param bins the bins in which either distribution has values
 * @param title what it shows, in the names of the model's classes; empty without those
 */
public record Histogram(double psi, List<Bin> bins, @JsonInclude(JsonInclude.Include.NON_EMPTY) String title) {

	/**
	 * A range of numbers or a category. Its label is a number unless its value may be
	 * shown.
	 */
	public record Bin(@JsonProperty("bin") String label, double before, double after) {
	}

}
