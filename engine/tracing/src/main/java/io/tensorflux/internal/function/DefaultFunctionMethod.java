package io.tensorflux.internal.function;

import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.ParameterizedType;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.family.TType;

import io.tensorflux.Arguments;
import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.OperandList;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.Reflection;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.method.FunctionMethod;

/** Reads a {@link TfFunction} method by reflection. */
public final class DefaultFunctionMethod implements FunctionMethod {

	private final Method method;

	private final TfFunction annotation;

	/** The operands and the plain parameters, by their position in the Java method. */
	private final Map<Integer, TensorSpec> inputs = new TreeMap<>();

	private final Map<Integer, PlainParameter> parameters = new TreeMap<>();

	private int opsPosition = -1;

	public DefaultFunctionMethod(Method method, TfFunction annotation) {
		this.method = method;
		this.annotation = annotation;
		Parameter[] declared = method.getParameters();
		for (int position = 0; position < declared.length; position++) {
			add(declared[position], position);
		}
		if (this.opsPosition < 0) {
			throw mistake("has no Ops parameter.", "Make 'Ops tf' its first parameter, and build every op with it.");
		}
		Class<?> result = method.getReturnType();
		if (!result.isRecord() && !List
			.of(void.class, Object.class, Operand.class, Output.class, Op.class, OperandList.class,
					DatasetOperand.class, List.class, Map.class)
			.contains(result)) {
			throw mistake("returns a " + result.getSimpleName() + ".",
					"Return an Operand, nothing, or a List, Map or record of operands.");
		}
		method.setAccessible(true);
	}

	@Override
	public String name() {
		return this.annotation.value().isEmpty() ? this.method.getName() : this.annotation.value();
	}

	@Override
	public TracedFunction register(TfContext context, Supplier<Object> bean) {
		return ((DefaultFunctionBuilder) ManagedContext.of(context).define(name())).registry
			.register(new FunctionDefinition(name(), List.copyOf(this.inputs.values()),
					List.copyOf(this.parameters.values()), this.annotation.device(), this.annotation.xla(),
					(tf, arguments) -> invoke(bean.get(), tf, arguments)));
	}

	@Override
	public @Nullable Object intercept(TracedFunction function, @Nullable Object[] arguments,
			Supplier<@Nullable Object> inline) {
		Ops tf = (Ops) Objects.requireNonNull(arguments[this.opsPosition], "The Ops is null");
		if (!(tf.scope().env() instanceof Recorder)) {
			return inline.get();
		}
		List<Output<?>> operands = OutputList.outputs(
				this.inputs.keySet().stream().<Operand<?>>map(position -> (Operand<?>) arguments[position]).toList());
		return DefaultTracedFunction.of(function)
			.bind(this.parameters.keySet().stream().map(position -> arguments[position]).toArray())
			.invoke(tf, operands, checked -> {
				Iterator<Output<?>> next = checked.iterator();
				this.inputs.keySet().forEach(position -> arguments[position] = next.next());
				return inline.get();
			});
	}

	/** Prints as a stack frame does, so that editors link it. */
	@Override
	public String toString() {
		return this.method.getDeclaringClass().getName() + "." + this.method.getName() + "("
				+ Arrays.stream(this.method.getParameterTypes())
					.map(Class::getSimpleName)
					.collect(Collectors.joining(", "))
				+ ")";
	}

	@Override
	public ConfigurationException mistake(String problem, String fix) {
		return new ConfigurationException("The @TfFunction " + this + " " + problem, fix);
	}

	private void add(Parameter parameter, int position) {
		Class<?> type = parameter.getType();
		if (type == Ops.class && this.opsPosition < 0) {
			this.opsPosition = position;
			return;
		}
		TfInput input = parameter.getAnnotation(TfInput.class);
		boolean named = input != null && !input.name().isEmpty();
		if (type == Operand.class || type == Output.class) {
			if (!named && !parameter.isNamePresent()) {
				throw mistake("was compiled without its parameter names, which name its inputs.",
						"Compile with -parameters, or -java-parameters in Kotlin, as Spring Boot's Maven parent and Gradle plugin do, or name each operand with @TfInput(name = ...).");
			}
			String name = (input != null && named) ? input.name() : parameter.getName();
			boolean shaped = input != null && !Arrays.equals(input.shape(), new long[] { Long.MIN_VALUE });
			this.inputs.put(position, new TensorSpec(name, elementType(parameter, input),
					(input != null && shaped) ? Shape.of(input.shape()) : Shape.unknown()));
		}
		else if (PlainParameter.accepts(type) && input == null) {
			this.parameters.put(position, new PlainParameter(parameter.getName(), type));
		}
		else {
			throw mistake("has the parameter '%s' of type %s.".formatted(parameter.getName(), type.getSimpleName()),
					"It may take one Ops, Operands (which alone take @TfInput), and primitives, strings or enums.");
		}
	}

	private @Nullable DType elementType(Parameter parameter, @Nullable TfInput input) {
		DType generic = null;
		if (parameter.getParameterizedType() instanceof ParameterizedType operand
				&& operand.getActualTypeArguments()[0] instanceof Class<?> element) {
			generic = DType.find(element.asSubclass(TType.class)).orElse(null);
		}
		if (input == null || input.type().length == 0) {
			return generic;
		}
		if (input.type().length > 1 || (generic != null && generic != input.type()[0])) {
			throw mistake(
					"declares '%s' as %s, but it is an %s.".formatted(parameter.getName(),
							Arrays.toString(input.type()), parameter.getParameterizedType().getTypeName()),
					"Give one type that agrees with the operand's, or use Operand<?>.");
		}
		return input.type()[0];
	}

	private @Nullable Object invoke(Object bean, Ops tf, Arguments arguments) {
		Object[] values = new Object[this.method.getParameterCount()];
		values[this.opsPosition] = tf;
		this.inputs.forEach((position, input) -> values[position] = arguments.get(input.name()));
		this.parameters.forEach((position, plain) -> values[position] = arguments.value(plain.name(), Object.class));
		return Reflection.call(toString(), () -> this.method.invoke(bean, values));
	}

}
