package io.tensorflux.internal.graph;

import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.tensorflow.proto.OpDef;

import static org.assertj.core.api.Assertions.assertThat;

class OpTraitTests {

	@ParameterizedTest
	@EnumSource
	void everyNameIsThatOfARealOp(OpTrait trait) {
		assertThat(trait.names().split(" ")).allSatisfy(name -> assertThat(
				TfJavaOpRegistry.OPS.keySet().stream().anyMatch(type -> type.matches(name.replace("*", ".*"))))
			.as(name)
			.isTrue());
	}

	@Test
	void aTraitHasTheOpsOfThoseThatItIncludes() {
		assertThat(List.of("Identity", "StopGradient", "Reshape")).allMatch(OpTrait.REARRANGES::includes);
		assertThat(List.of("EnsureShape", "CheckNumerics", "Cast")).noneMatch(OpTrait.PASSES_ON::includes);
		assertThat(OpTrait.IDENTITY.includes("StopGradient")).isFalse();
	}

	@Test
	void aFamilyCoversCustomOps() {
		assertThat(OpTrait.HOLDS_STATE.includes("Addons>CuckooHashTableOfTensors")).isTrue();
		assertThat(OpTrait.TABLE.includes("Addons>CuckooHashTableOfTensors")).isFalse();
	}

	@Test
	void everyOpThatWritesThroughAReferenceWritesState() {
		assertThat(TfJavaOpRegistry.OPS.values())
			.filteredOn(definition -> definition.getName().matches("Assign.*|Scatter.*|(Sparse)?Apply.*")
					&& definition.getInputArgList().stream().anyMatch(OpDef.ArgDef::getIsRef))
			.extracting(OpDef::getName)
			.isNotEmpty()
			.allMatch(Effects::writesState);
	}

}
