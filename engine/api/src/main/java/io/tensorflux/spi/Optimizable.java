package io.tensorflux.spi;

/** A signature or a trace, whose graph the engine may have rewritten. */
public interface Optimizable {

	/** Tells what was rewritten, or why nothing was. */
	Optimization optimization();

}
