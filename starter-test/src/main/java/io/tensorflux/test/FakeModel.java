package io.tensorflux.test;

import java.util.function.UnaryOperator;

import io.tensorflux.FunctionSignature;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.serving.spi.SingleFunctionModel;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

/**
 * Declare one as a bean to replace a model, whose files are then not needed. Beans,
 * clients, streams and HTTP all reach the fake, and their arguments are still checked.
 */
public final class FakeModel {

	private final String name;

	private final FunctionSignature signature;

	private final UnaryOperator<Tensors> answer;

	private FakeModel(String name, FunctionSignature signature, UnaryOperator<Tensors> answer) {
		this.name = name;
		this.signature = signature;
		this.answer = answer;
	}

	/**
	 * Fakes version 1 of a model, under whatever signature name or label is asked for.
	 * @param answer gets each call's arguments, batch axis included. Rows of streams and
	 * clients come one at a time.
	 */
	public static FakeModel of(String name, FunctionSignature signature, UnaryOperator<Tensors> answer) {
		return new FakeModel(name, signature, answer);
	}

	TfModel model(TfContext context) {
		FunctionId id = new FunctionId(this.name, 1, ModelVersion.DEFAULT_SIGNATURE);
		return new SingleFunctionModel(this.name,
				ManagedContext.of(context).javaFunction(id, this.signature, this.answer), true);
	}

}
