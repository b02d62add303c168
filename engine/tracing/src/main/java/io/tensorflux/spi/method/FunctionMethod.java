package io.tensorflux.spi.method;

import java.lang.reflect.Method;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.function.DefaultFunctionMethod;

/**
 * A method annotated with {@link TfFunction}: its declaration, and the mapping between
 * its Java arguments and the function's.
 */
public interface FunctionMethod {

	/** Reads the declaration, and throws if the method cannot be a function. */
	static FunctionMethod of(Method method, TfFunction annotation) {
		return new DefaultFunctionMethod(method, annotation);
	}

	String name();

	/**
	 * Registers the method as a function of the context, without tracing it. The bean is
	 * asked for only when the body runs, so that it may itself depend on the function.
	 */
	TracedFunction register(TfContext context, Supplier<Object> bean);

	/**
	 * Handles a Java call of the method. {@code inline} runs the method's own code on the
	 * array of arguments, which may have been changed.
	 */
	@Nullable Object intercept(TracedFunction function, @Nullable Object[] arguments, Supplier<@Nullable Object> inline);

	/** Returns an exception that names the method. */
	ConfigurationException mistake(String problem, String fix);

}
