package io.tensorflux.test;

import java.util.List;
import java.util.function.UnaryOperator;

import io.tensorflux.FunctionSignature;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.Origin;
import io.tensorflux.internal.context.DefaultContext;
import io.tensorflux.internal.repository.LoneFunction;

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
		return new LoneFunction(this.name, new FakeFunction(DefaultContext.of(context)), true);
	}

	private final class FakeFunction extends CheckedFunction {

		FakeFunction(DefaultContext context) {
			super(context.runtime(), context.listener(),
					new Origin(FakeModel.this.name, 1, ModelVersion.DEFAULT_SIGNATURE),
					FakeModel.this.signature.inputs());
		}

		@Override
		public FunctionSignature signature() {
			return FakeModel.this.signature;
		}

		@Override
		protected Tensors run(List<Tensor> arguments) {
			return FakeModel.this.answer.apply(Tensors.of(inputNames(), arguments));
		}

	}

}
