package io.tensorflux.binding.spi;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.binding.spi.RowTypes.Declaration;
import io.tensorflux.serving.spi.Invoker;

/** A minimal front end, which binds the methods of a test's interface by their names. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class BindingFixture {

	static final Path TESTDATA = Path.of("../../testdata");

	static final BindingOptions STRICT = new BindingOptions(List.of(), false, false, BindingFixture::marks);

	final TfContext context = TfContext.create();

	private final Class<?> client;

	BindingFixture(Class<?> client) {
		this.client = client;
	}

	@AfterAll
	void close() {
		this.context.close();
	}

	GraphFunction load(String folder) {
		return this.context.load(TESTDATA.resolve(folder)).function();
	}

	RowTypes types(String name) {
		Method method = Stream.of(this.client.getMethods())
			.filter(found -> found.getName().equals(name))
			.findFirst()
			.orElseThrow();
		DeclaredType owner = DeclaredType.of(this.client);
		List<Declaration> parameters = Stream.of(method.getParameters())
			.map(parameter -> new Declaration(parameter.getName(),
					owner.resolve(parameter.getParameterizedType(), method.getDeclaringClass()),
					marks(List.of(parameter))))
			.toList();
		return new RowTypes(parameters, new Declaration(name,
				owner.resolve(method.getGenericReturnType(), method.getDeclaringClass()), FieldMarks.NONE));
	}

	RowBinding bind(String method, GraphFunction function) {
		return bind(method, function, STRICT);
	}

	RowBinding bind(String method, GraphFunction function, BindingOptions options) {
		return RowBinding.of(method, types(method), Invoker.of(function).served(function), options);
	}

	/** Sends one row through the function, as a batch of one. */
	Object call(String method, GraphFunction function, Object... arguments) {
		RowBinding binding = bind(method, function);
		Map<String, Tensor> batch = new LinkedHashMap<>();
		binding.encode(arguments)
			.toMap()
			.forEach((name, row) -> batch.put(name,
					row.reshape(LongStream.concat(LongStream.of(1), LongStream.of(row.shape().asArray())).toArray())));
		Map<String, Tensor> answer = new LinkedHashMap<>();
		function.call(Tensors.of(batch)).toMap().forEach((name, output) -> answer.put(name, output.row(0)));
		return binding.decode(Tensors.of(answer), arguments);
	}

	private static FieldMarks marks(List<AnnotatedElement> places) {
		return places.stream()
			.map(place -> place.getAnnotation(Mark.class))
			.filter(Objects::nonNull)
			.findFirst()
			.map(mark -> new FieldMarks(mark.name().isEmpty() ? null : mark.name(), mark.ignored(), mark.version(),
					null, mark.unknown(), false))
			.orElse(FieldMarks.NONE);
	}

	@Retention(RetentionPolicy.RUNTIME)
	@interface Mark {

		String name() default "";

		boolean ignored() default false;

		boolean version() default false;

		boolean unknown() default false;

	}

}
