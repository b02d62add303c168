package io.tensorflux;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.setup.DeviceNames;

/**
 * Which devices a {@link TfContext} uses. Immutable; each {@code with} method returns a
 * changed copy. Devices are named as {@code CPU:0} or {@code /device:GPU:1}, in either
 * case.
 */
public final class DeviceOptions {

	private List<String> visible = List.of();

	private int cpuCount = 1;

	private @Nullable String defaultDevice;

	private boolean softPlacement = true;

	private boolean gpuMemoryGrowth = true;

	private long gpuMemoryLimit;

	private DeviceOptions() {
	}

	/** Returns the defaults, which each method below names. */
	public static DeviceOptions defaults() {
		return new DeviceOptions();
	}

	/**
	 * Names the devices that must exist. GPUs that are not named are hidden, and those
	 * that are get new numbers from 0, in this order. By default the list is empty and
	 * every device is visible.
	 */
	public DeviceOptions withVisible(List<String> visible) {
		return with(copy -> copy.visible = visible.stream().map(DeviceNames::shorten).distinct().toList());
	}

	/** Presents the processor as this many virtual CPU devices, by default 1. */
	public DeviceOptions withCpuCount(int cpuCount) {
		return with(copy -> copy.cpuCount = OptionChecks.count("cpu-count", cpuCount));
	}

	/**
	 * Sets the device for traced functions that name none. By default TensorFlow chooses,
	 * preferring a GPU.
	 */
	public DeviceOptions withDefaultDevice(String device) {
		return with(copy -> copy.defaultDevice = DeviceNames.shorten(device));
	}

	/**
	 * Lets an op run elsewhere when the device that a graph names for it is absent or has
	 * no kernel for it. On by default.
	 */
	public DeviceOptions withSoftPlacement(boolean softPlacement) {
		return with(copy -> copy.softPlacement = softPlacement);
	}

	/** Takes GPU memory as it is needed, and not all at once. On by default. */
	public DeviceOptions withGpuMemoryGrowth(boolean growth) {
		return with(copy -> copy.gpuMemoryGrowth = growth);
	}

	/**
	 * Limits the bytes taken on each visible GPU. If none is named, only the first GPU is
	 * then used. Zero, the default, means no limit.
	 */
	public DeviceOptions withGpuMemoryLimit(long bytes) {
		if (bytes != 0 && bytes < 1 << 20) {
			throw new ConfigurationException("The GPU memory limit is " + bytes + " bytes.",
					"Give at least 1MB, or zero for no limit.");
		}
		return with(copy -> copy.gpuMemoryLimit = bytes);
	}

	/** See {@link #withVisible}. */
	public List<String> visible() {
		return this.visible;
	}

	/** See {@link #withCpuCount}. */
	public int cpuCount() {
		return this.cpuCount;
	}

	/** See {@link #withDefaultDevice}. */
	public Optional<String> defaultDevice() {
		return Optional.ofNullable(this.defaultDevice);
	}

	/** See {@link #withSoftPlacement}. */
	public boolean softPlacement() {
		return this.softPlacement;
	}

	/** See {@link #withGpuMemoryGrowth}. */
	public boolean gpuMemoryGrowth() {
		return this.gpuMemoryGrowth;
	}

	/** See {@link #withGpuMemoryLimit}. */
	public long gpuMemoryLimit() {
		return this.gpuMemoryLimit;
	}

	private DeviceOptions with(Consumer<DeviceOptions> change) {
		DeviceOptions copy = new DeviceOptions();
		copy.visible = this.visible;
		copy.cpuCount = this.cpuCount;
		copy.defaultDevice = this.defaultDevice;
		copy.softPlacement = this.softPlacement;
		copy.gpuMemoryGrowth = this.gpuMemoryGrowth;
		copy.gpuMemoryLimit = this.gpuMemoryLimit;
		change.accept(copy);
		return copy;
	}

}
