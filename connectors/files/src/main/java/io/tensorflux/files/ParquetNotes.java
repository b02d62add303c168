package io.tensorflux.files;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.Type;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * What pandas, Arrow and Spark note in a Parquet file about its columns, for an output
 * that has further ones. Other programs' notes are left behind, since a schema among them
 * would hide the answers.
 *
 * @param categories the values of each column of categories, in their order
 */
record ParquetNotes(Map<String, String> stored, Map<String, List<Binary>> categories) {

	static final ParquetNotes NONE = new ParquetNotes(Map.of(), Map.of());

	private static final String ARROW = "ARROW:schema";

	private static final String SPARK = "org.apache.spark.sql.parquet.row.metadata";

	/** Takes a file's notes, and what reads the dictionary of a column of texts. */
	static ParquetNotes of(Map<String, String> stored, Function<String, List<Binary>> dictionary) {
		Set<String> categorical = stored.containsKey(ARROW) ? new ArrowSchema(stored.get(ARROW)).categorical : Set.of();
		return new ParquetNotes(stored, categorical.stream().collect(Collectors.toMap(name -> name, dictionary)));
	}

	/** Returns the notes for a file with those columns. */
	Map<String, String> describe(List<Type> columns) {
		Map<String, String> notes = new TreeMap<>(this.stored);
		notes.keySet().removeIf(key -> !key.matches("pandas|PANDAS_ATTRS|geo|org\\.apache\\.spark\\..*"));
		notes.computeIfPresent("pandas", (key, json) -> forPandas(json));
		notes.computeIfPresent(SPARK, (key, json) -> forSpark(json, columns));
		if (this.stored.containsKey(ARROW)) {
			notes.put(ARROW, new ArrowSchema(this.stored.get(ARROW)).describe(columns, notes));
		}
		return notes;
	}

	/** pandas would fail to make a number or a tuple of an answer's name. */
	private static String forPandas(String json) {
		ObjectNode notes = JsonMapper.shared().readValue(json, ObjectNode.class);
		JsonNode levels = notes.path("column_indexes");
		if (levels.size() == 1 && levels.path(0).path("pandas_type").asString("").equals("unicode")) {
			return json;
		}
		notes.putArray("column_indexes");
		return notes.toString();
	}

	/**
	 * Spark reads only the columns that are listed, and learns here which are vectors.
	 */
	private static String forSpark(String json, List<Type> columns) {
		ObjectNode schema = JsonMapper.shared().readValue(json, ObjectNode.class);
		Map<String, Object> fields = new HashMap<>();
		schema.path("fields").forEach(field -> fields.put(field.path("name").asString(), field));
		List<Object> all = columns.stream()
			.map(column -> fields.computeIfAbsent(column.getName(),
					name -> Map.of("name", name, "type", sparkType(column), "nullable", true, "metadata", Map.of())))
			.toList();
		return schema.putPOJO("fields", all).toString();
	}

	private static Object sparkType(Type column) {
		if (!column.isPrimitive()) {
			return Map.of("type", "array", "containsNull", true, "elementType",
					sparkType(column.asGroupType().getType(0).asGroupType().getType(0)));
		}
		boolean annotated = column.getLogicalTypeAnnotation() != null;
		return switch (column.asPrimitiveType().getPrimitiveTypeName()) {
			case BOOLEAN -> "boolean";
			case INT32 -> "integer";
			case INT64 -> annotated ? "decimal(20,0)" : "long";
			case FLOAT -> "float";
			case DOUBLE -> "double";
			default -> annotated ? "string" : "binary";
		};
	}

}
