package io.tensorflux.protocol.spi;

/** The protocols, each of which has routes on HTTP and services on gRPC. */
public enum Protocol {

	TF_SERVING, OPEN_INFERENCE

}
