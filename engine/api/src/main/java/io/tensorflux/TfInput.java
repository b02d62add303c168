package io.tensorflux;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Declares an operand of a {@link TfFunction}. A function whose operands all have a type
 * and a shape, and that has no plain parameters, is fully declared: it is traced once, at
 * start-up.
 */
@Target(ElementType.PARAMETER)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface TfInput {

	/** The name that callers use; by default the parameter's. */
	String name() default "";

	/**
	 * One element type; by default the operand's type argument. Needed for the types that
	 * TF Java has no class for.
	 */
	DType[] type() default {};

	/**
	 * The shape, with -1 for any length and {@code {}} for a scalar. By default any shape
	 * is taken.
	 */
	long[] shape() default Long.MIN_VALUE;

}
