<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout belongs to the formatter. These rules cover what it leaves alone. -->
<module name="Checker">
	<module name="NewlineAtEndOfFile"/>
	<module name="FileLength">
		<property name="max" value="700"/>
	</module>
	<module name="SuppressionSingleFilter">
		<property name="files" value="[\\/]src[\\/]test[\\/]"/>
		<property name="checks" value="JavadocPackage|MissingJavadocType"/>
	</module>
	<module name="JavadocPackage"/>
	<module name="TreeWalker">
		<module name="AvoidStarImport"/>
		<module name="RedundantImport"/>
		<module name="UnusedImports"/>
		<module name="NeedBraces"/>
		<module name="EmptyCatchBlock"/>
		<module name="EmptyStatement"/>
		<module name="EqualsHashCode"/>
		<module name="FallThrough"/>
		<module name="MissingJavadocType"/>
		<module name="ModifierOrder"/>
		<module name="MultipleVariableDeclarations"/>
		<module name="OneTopLevelClass"/>
		<module name="OuterTypeFilename"/>
		<module name="SimplifyBooleanExpression"/>
		<module name="StringLiteralEquality"/>
		<module name="UnusedLocalVariable"/>
		<module name="UpperEll"/>
		<module name="ConstantName"/>
		<module name="LocalVariableName"/>
		<module name="MemberName"/>
		<module name="MethodName"/>
		<module name="ParameterName"/>
		<module name="TypeName"/>
		<module name="TodoComment">
			<property name="format" value="TODO|FIXME"/>
		</module>
	</module>
</module>
