package io.tensorflux;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

/**
 * Marks a method of a Spring bean as a graph function, and registers a
 * {@link TracedFunction} bean for it.
 * <p>
 * The method takes an {@link Ops}, any number of {@link Operand}s, and plain values
 * (primitives, strings and enums) that callers {@linkplain TracedFunction#bind bind}
 * first. It returns an operand, nothing, or a list, map or record of those. Its Java code
 * runs when it is traced, not on each call. Neither it nor its class may be final, and it
 * may not be private or static.
 * <p>
 * The bean is proxied, so a {@code @Bean} method must declare that class as its return
 * type. A bean may inject its own functions.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfFunction {

	/** The name of the function and its bean; by default the method's. */
	String value() default "";

	/** The device to run on, such as {@code GPU:0}. An absent one fails at start-up. */
	String device() default "";

	/** Compiles the whole function with XLA. A loop compiled so cannot be stopped. */
	boolean xla() default false;

	/**
	 * Whether the HTTP protocols, when they are on, serve it like a model of its name, as
	 * version 1. It must then be {@linkplain TracedFunction#isDeclared fully declared}.
	 */
	boolean exposed() default false;

}
