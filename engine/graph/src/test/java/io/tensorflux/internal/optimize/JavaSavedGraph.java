package io.tensorflux.internal.optimize;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Backend;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

import static io.tensorflux.internal.graph.Graphs.floats;
import static org.assertj.core.api.Assertions.assertThat;

/** A saved graph in plain Java, which returns its input after that many milliseconds. */
final class JavaSavedGraph implements SavedGraph {

	final List<Runnable> cleanUps = new ArrayList<>();

	private final JavaBackend own;

	private final List<ExecutionBackend> backends;

	JavaSavedGraph(long millis, ExecutionBackend... backends) {
		this.own = new JavaBackend(Backend.AUTO, millis);
		this.backends = List.of(backends);
	}

	/** Optimises a program whose last argument is a small weight. */
	OptimizedCall optimize(Program program, Tensor weight, Backend backend) {
		return new GraphOptimizer(FunctionId.traced("test"), this, program, List.of(new SmallWeight(weight)))
			.optimize(List.of(), new OptimizeOptions(true, backend, Precision.FLOAT32, OptimizeOptions.ROUNDING));
	}

	@Override
	public GraphCall call() {
		return this.own;
	}

	@Override
	public ManagedContext context() {
		InvocationHandler answers = (proxy, method, arguments) -> switch (method.getName()) {
			case "listener" -> new CallListener() {
			};
			case "threads" -> ContextThreads.withoutContext();
			default -> SessionOptions.defaults();
		};
		return (ManagedContext) Proxy.newProxyInstance(getClass().getClassLoader(),
				new Class<?>[] { ManagedContext.class }, answers);
	}

	@Override
	public List<ExecutionBackend> backends() {
		return this.backends;
	}

	/** Knows the two ops that the passes apply to weights. */
	@Override
	public Tensor evaluate(String op, Map<String, AttrValue> attributes, List<Tensor> inputs) {
		if (op.equals("Reshape")) {
			return inputs.get(0).reshape(inputs.get(1).toLongArray());
		}
		assertThat(op).isEqualTo("Mul");
		float[] values = inputs.get(0).toFloatArray();
		float[] factors = inputs.get(1).toFloatArray();
		for (int i = 0; i < values.length; i++) {
			values[i] *= factors[i % factors.length];
		}
		return Tensor.of(values, inputs.get(0).shape().asArray());
	}

	@Override
	public boolean runInSpareTime(long bytes, Runnable work) {
		work.run();
		return true;
	}

	@Override
	public void onFree(Runnable cleanUp) {
		this.cleanUps.add(cleanUp);
	}

	private record SmallWeight(Tensor read) implements StoredWeight {

		@Override
		public NodeDef definition() {
			return floats("weight", this.read.shape().asArray());
		}

		@Override
		public DataType type() {
			return DataType.DT_FLOAT;
		}

		@Override
		public void writeTo(WritableByteChannel file) throws IOException {
			file.write(this.read.toBuffer());
		}

		@Override
		public RewriteBudget budget() {
			return new RewriteBudget(0);
		}

		@Override
		public Lease<StoredWeight> apply(String op, Map<String, AttrValue> attributes, List<Tensor> further) {
			throw new AssertionError("A small weight is read to the heap");
		}

	}

}
