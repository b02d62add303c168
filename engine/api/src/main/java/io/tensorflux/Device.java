package io.tensorflux;

/**
 * A device that TensorFlow can place ops on.
 *
 * @param name the short name, such as {@code CPU:0}
 * @param type {@code CPU}, {@code GPU} or a plug-in's type
 * @param memoryLimit the bytes that TensorFlow reports for it; nominal for a CPU
 */
public record Device(String name, String type, long memoryLimit) {

}
