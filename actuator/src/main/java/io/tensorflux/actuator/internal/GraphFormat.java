package io.tensorflux.actuator.internal;

import org.springframework.boot.actuate.endpoint.Producible;
import org.springframework.util.MimeType;

/** The forms of a graph, chosen by the Accept header. */
public enum GraphFormat implements Producible<GraphFormat> {

	DOT("text/vnd.graphviz"), SVG("image/svg+xml"), JSON("application/json");

	private final String type;

	GraphFormat(String type) {
		this.type = type;
	}

	@Override
	public MimeType getProducedMimeType() {
		return MimeType.valueOf(this.type);
	}

	@Override
	public boolean isDefault() {
		return this == JSON;
	}

}
