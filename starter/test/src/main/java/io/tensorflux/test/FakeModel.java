package io.tensorflux.test;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

import io.tensorflux.ConfigurationException;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.serving.TfConverter;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.ManagedContext;

/**
 * A stand-in for a model, whose files are then not needed. Declare it as a bean. Beans,
 * clients, streams and HTTP all reach the fake, and their arguments are still checked. It
 * needs no native library.
 * <p>
 * The {@code answer} function receives each call's arguments, with their batch axis. Rows
 * of streams and clients are passed to it one at a time, except that the items of a list
 * with {@code @TfShared} values come in one call.
 * <p>
 * In a {@code @WebMvcTest} or {@code @WebFluxTest}, the bean also brings the clients and
 * models that the controllers inject, but add converters with {@code @Import}. To inject
 * a fake as a {@code TfModel}, name it under {@code tensorflux.models}. Its location need
 * not exist.
 */
public final class FakeModel {

	final String name;

	private final BiFunction<ManagedContext, TfClients.Factory, Map<String, DeclaredSignature>> signatures;

	private final UnaryOperator<Tensors> answer;

	private FakeModel(String name,
			BiFunction<ManagedContext, TfClients.Factory, Map<String, DeclaredSignature>> signatures,
			UnaryOperator<Tensors> answer) {
		this.name = name;
		this.signatures = signatures;
		this.answer = answer;
	}

	/**
	 * Fakes version 1 of a model, under whatever signature name or label is asked for.
	 */
	public static FakeModel of(String name, FunctionSignature signature, UnaryOperator<Tensors> answer) {
		return new FakeModel(name,
				(context, clients) -> Map.of(ModelVersion.DEFAULT_SIGNATURE, DeclaredSignature.of(signature)), answer);
	}

	/**
	 * Fakes a model with the signatures of a SavedModel, so that clients are checked as
	 * they are in production.
	 * @param location a SavedModel, an archive of one, or a folder of versions. Only its
	 * {@code saved_model.pb} is read.
	 */
	public static FakeModel ofSavedModel(String name, Path location, UnaryOperator<Tensors> answer) {
		return new FakeModel(name,
				(context, clients) -> context.readSignatures(ModelFolders.latest(location), LoadOptions.DEFAULTS),
				answer);
	}

	/**
	 * Fakes the model of a {@link TfClient}, with the signatures that its methods imply.
	 * Each tensor has the name of its field, such as {@code cardAgeDays}, or the one in
	 * its {@code @TfName}. A lone result is called {@code result}.
	 */
	public static FakeModel ofClient(Class<?> client, UnaryOperator<Tensors> answer) {
		TfClient annotation = client.getAnnotation(TfClient.class);
		if (annotation == null) {
			throw new ConfigurationException(client.getName() + " names no model.", "Annotate it with @TfClient.");
		}
		return new FakeModel(annotation.value(), (context, clients) -> clients.signaturesOf(client), answer);
	}

	/** Returns this fake as a {@link TfModel}, for a test without Spring. */
	public TfModel model() {
		return model(TfContext.builder().lazy(true).build(), List.of());
	}

	TfModel model(TfContext context, List<TfConverter<?, ?>> converters) {
		ManagedContext managed = ManagedContext.of(context);
		Map<String, GraphFunction> functions = new TreeMap<>();
		this.signatures.apply(managed, TfClients.with(converters))
			.forEach((key, signature) -> functions.put(key,
					managed.javaFunction(new FunctionId(this.name, 1, key), signature, this.answer)));
		return new FakeVersion(this.name, functions);
	}

}
