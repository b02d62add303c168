package io.tensorflux.tracing;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.types.TInt32;
import tools.jackson.databind.JsonNode;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Device;
import io.tensorflux.DeviceOptions;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class OptionsTests extends EngineTest {

	private static final DeviceOptions STRICT = DeviceOptions.defaults().withSoftPlacement(false);

	@Test
	void anAbsentDeviceFailsAtOnce() {
		for (DeviceOptions options : List.of(STRICT.withVisible(List.of("/gpu:0")),
				STRICT.withVisible(List.of("CPU:1")), STRICT.withDefaultDevice("tpu"))) {
			assertThatExceptionOfType(ConfigurationException.class)
				.isThrownBy(() -> TfContext.builder().devices(options).build())
				.withMessageContaining("found only [CPU:0]");
		}
		assertFails(() -> this.context.define("f").device("CPU:1").body((tf, in) -> null), StatusCode.INVALID_ARGUMENT,
				"CPU:1", "cpu-count");
		assertThat(this.context.hasFunction("f")).isFalse();
	}

	@Test
	void aModelRunsOnTheDeviceThatItNamesOrBySoftPlacement() {
		Function<TfContext, Float> run = where -> where.load(model("on_cpu_1"))
			.function()
			.call(vector(2))
			.single()
			.toFloat();
		assertThat(run.apply(open(TfContext.builder().devices(STRICT.withCpuCount(2))))).isEqualTo(4);
		assertThat(run.apply(this.context)).isEqualTo(4);
		assertThatThrownBy(() -> run.apply(open(TfContext.builder().devices(STRICT)))).hasMessageContaining("CPU:1");
	}

	/** Each device keeps its own resources, so a variable shows where a function ran. */
	@Test
	void functionsRunOnTheDeviceAskedFor() {
		TfContext two = open(TfContext.builder().devices(STRICT.withCpuCount(2).withDefaultDevice("CPU:1")));
		assertThat(two.devices()).extracting(Device::name).containsExactly("CPU:0", "CPU:1");
		Function<Ops, Operand<?>> mark = tf -> tf.varHandleOp(TInt32.class, Shape.scalar(),
				org.tensorflow.op.core.VarHandleOp.sharedName("mark"));
		two.define("write").body((tf, in) -> tf.assignVariableOp(mark.apply(tf), tf.constant(1))).call();
		assertThat(Stream.of("CPU:0", "CPU:1")
			.map(device -> two.define(device)
				.device(device)
				.body((tf, in) -> tf.varIsInitializedOp(mark.apply(tf)))
				.call()
				.single()
				.toBoolean()))
			.containsExactly(false, true);
	}

	@Test
	void optionsAndCustomizersReachTheConfiguration() {
		TfContext tuned = open(TfContext.builder()
			.session(SessionOptions.defaults().withIntraOpThreads(3).withXla(true))
			.devices(DeviceOptions.defaults().withGpuMemoryGrowth(false).withGpuMemoryLimit(2L << 30))
			.customizer(config -> config.setInterOpParallelismThreads(5)));
		ConfigProto config = tuned.config();
		assertThat(config.getIntraOpParallelismThreads()).isEqualTo(3);
		assertThat(config.getSessionInterOpThreadPool(0).getNumThreads()).isEqualTo(5);
		assertThat(config.getGraphOptions().getOptimizerOptions().getCpuGlobalJit()).isTrue();
		assertThat(config.getGpuOptions().getAllowGrowth()).isFalse();
		assertThat(config.getGpuOptions().getExperimental().getVirtualDevices(0).getMemoryLimitMbList())
			.containsExactly(2048f);
		JsonNode golden = json("golden/fashion_mlp.json");
		assertThat(tuned.load(model("fashion_mlp"))
			.function()
			.call(Tensor.of(floats(golden.at("/request/inputs/pixels")), -1, 784))
			.single()
			.toFloatArray()).containsExactly(floats(golden.at("/response/outputs")), within(1e-5f));
	}

	@Test
	void badOptionsAreNamed() {
		assertFails(() -> SessionOptions.defaults().withInterOpThreads(1_000_000), StatusCode.INVALID_ARGUMENT,
				"inter-op-threads");
		assertFails(() -> DeviceOptions.defaults().withDefaultDevice("the fast one"), StatusCode.INVALID_ARGUMENT,
				"CPU:0");
		assertFails(() -> TfContext.builder()
			.session(SessionOptions.defaults().withOpLibraries(List.of(Path.of("absent.so"))))
			.build(), StatusCode.INVALID_ARGUMENT, "absent.so");
	}

}
