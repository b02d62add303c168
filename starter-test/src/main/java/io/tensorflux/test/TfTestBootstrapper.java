package io.tensorflux.test;

import org.springframework.boot.test.autoconfigure.TestSliceTestContextBootstrapper;

/** Reads the properties of {@link TfTest}. */
final class TfTestBootstrapper extends TestSliceTestContextBootstrapper<TfTest> {

}
