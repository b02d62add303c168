package io.tensorflux.acceptance;

import java.util.List;
import java.util.stream.Stream;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

class ArchitectureTests {

	private static final JavaClasses CLASSES = new ClassFileImporter()
		.withImportOption(new ImportOption.DoNotIncludeTests())
		.importPackages("io.tensorflux");

	/** The packages of the modules above the engine, lowest first. */
	private static final List<String> MODULES = Stream
		.of("reactive", "web", "kafka", "actuator", "autoconfigure", "test", "acceptance")
		.map(name -> "io.tensorflux." + name + "..")
		.toList();

	@Test
	void aModuleDependsOnlyOnThoseBeforeIt() {
		for (int i = 0; i < MODULES.size(); i++) {
			noClasses().that()
				.resideOutsideOfPackages(MODULES.subList(i, MODULES.size()).toArray(String[]::new))
				.should()
				.dependOnClassesThat()
				.resideInAPackage(MODULES.get(i))
				.check(CLASSES);
		}
	}

	@Test
	void theEngineKnowsNoFramework() {
		noClasses().that()
			.resideOutsideOfPackages(MODULES.toArray(String[]::new))
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("org.springframework..", "reactor..", "io.micrometer..", "tools.jackson.databind..")
			.check(CLASSES);
	}

	@Test
	void onePackageTouchesTheCApi() {
		noClasses().that()
			.resideOutsideOfPackage("io.tensorflux.internal.capi")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("org.tensorflow.internal..", "org.bytedeco..")
			.check(CLASSES);
	}

	@Test
	void internalPackagesHaveNoCycles() {
		slices().matching("io.tensorflux.internal.(*)").should().beFreeOfCycles().check(CLASSES);
	}

}
