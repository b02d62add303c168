package io.tensorflux.files;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/**
 * The parts of an {@code .xlsx} file, read with the JDK's parser. The libraries for it
 * are either very large, or fail on cells that hold ISO dates.
 */
final class Workbook {

	/** The format stores control characters so. */
	private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");

	private static final Pattern ADDRESS = Pattern.compile("([A-Z]{1,3})\\d+");

	private static final int LETTERS = 26;

	/** The visible sheets. */
	final List<Sheet> sheets = new ArrayList<>();

	private final ZipFile zip;

	/** The paths of parts, by the id of the link to them and by their kind. */
	private final Map<String, String> paths = new HashMap<>();

	private final List<String> texts = new ArrayList<>();

	/** The styles of cells, by their index. */
	private final Map<String, NumberStyle> styles = new HashMap<>();

	private boolean countsFrom1904;

	Workbook(OpenedFile file) throws IOException {
		this.zip = file.own(new ZipFile(file.unpacked().toFile()));
		String book = Objects.requireNonNullElse(links("/").get("officeDocument"), "/xl/workbook.xml");
		this.paths.putAll(links(book));
		for (Xml xml = new Xml(book); xml.next("");) {
			if (xml.is("workbookPr") && xml.get("date1904").matches("1|true")) {
				this.countsFrom1904 = true;
			}
			if (xml.is("sheet") && xml.get("state").matches("|visible")) {
				String name = xml.get("name");
				this.sheets.add(new Sheet(name, this.paths.getOrDefault(xml.get("id"), name)));
			}
		}
		// Some programs link to these parts though they write none.
		this.paths.values().removeIf(path -> this.zip.getEntry(path.substring(1)) == null);
		if (this.paths.containsKey("sharedStrings")) {
			for (Xml xml = new Xml(this.paths.get("sharedStrings")); xml.next("");) {
				if (xml.is("si")) {
					this.texts.add(xml.richText());
				}
			}
		}
		if (this.paths.containsKey("styles")) {
			readStyles(new Xml(this.paths.get("styles")));
		}
	}

	Rows open(Sheet sheet) throws IOException {
		return new Rows(new Xml(sheet.path()));
	}

	private Map<String, String> links(String part) throws IOException {
		Map<String, String> links = new HashMap<>();
		for (Xml xml = new Xml(part.replaceFirst("[^/]*$", "_rels/$0.rels")); xml.next("");) {
			if (xml.is("Relationship") && !xml.get("TargetMode").equals("External")) {
				String path = URI.create(part).resolve(xml.get("Target").replace(" ", "%20")).getPath();
				links.put(xml.get("Id"), path);
				links.put(StringUtils.substringAfterLast(xml.get("Type"), '/'), path);
			}
		}
		return links;
	}

	private void readStyles(Xml xml) throws IOException {
		Map<String, String> formats = new HashMap<>();
		while (xml.next("cellXfs")) {
			if (xml.is("numFmt")) {
				formats.put(xml.get("numFmtId"), xml.get("formatCode"));
			}
			else if (xml.is("cellXfs")) {
				// The styles before these belong to no cell.
				this.styles.clear();
			}
			else if (xml.is("xf")) {
				String id = xml.get("numFmtId");
				this.styles.put(Integer.toString(this.styles.size()), NumberStyle.of(id, formats.get(id)));
			}
		}
	}

	private static String unescape(MatchResult code) {
		return Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 16)));
	}

	record Sheet(String name, String path) {
	}

	/**
	 * @param cells its values up to the last that is not blank
	 */
	record Row(long number, List<@Nullable Object> cells) {
	}

	/** A formula that a library wrote, and that no spreadsheet has calculated since. */
	record Uncalculated(String formula) {

		@Override
		public String toString() {
			return "=" + this.formula;
		}

	}

	/** The rows of one sheet. */
	final class Rows {

		private final Xml xml;

		private long number;

		private boolean hasText;

		private Rows(Xml xml) {
			this.xml = xml;
		}

		/**
		 * Returns the next row that has a value, or null at the end. An empty text
		 * counts, since pandas writes a missing value so.
		 */
		@Nullable Row next() throws IOException {
			while (this.xml.next("")) {
				if (this.xml.is("row")) {
					this.number = this.xml.get("r").isEmpty() ? this.number + 1 : Long.parseLong(this.xml.get("r"));
					this.hasText = false;
					List<@Nullable Object> cells = cells();
					if (this.hasText || !cells.isEmpty()) {
						return new Row(this.number, cells);
					}
				}
			}
			return null;
		}

		private List<@Nullable Object> cells() throws IOException {
			List<@Nullable Object> cells = new ArrayList<>();
			for (int column = 0; this.xml.next("row");) {
				if (this.xml.is("c")) {
					Matcher address = ADDRESS.matcher(this.xml.get("r"));
					column = !address.matches() ? column + 1
							: address.group(1).chars().reduce(0, (sum, letter) -> LETTERS * sum + letter - 'A' + 1);
					Object value = value();
					if (value != null && !(value instanceof String text && text.isBlank())) {
						while (cells.size() < column) {
							cells.add(null);
						}
						cells.set(column - 1, value);
					}
				}
			}
			return cells;
		}

		private @Nullable Object value() throws IOException {
			String type = this.xml.get("t");
			NumberStyle style = Workbook.this.styles.getOrDefault(this.xml.get("s"), NumberStyle.PLAIN);
			String value = "";
			String formula = null;
			while (this.xml.next("c")) {
				formula = this.xml.is("f") ? this.xml.text() : formula;
				value = this.xml.is("v") ? this.xml.text() : this.xml.is("is") ? this.xml.richText() : value;
			}
			this.hasText |= type.equals("s") || type.equals("inlineStr");
			if (value.isEmpty()) {
				return (formula != null && !type.equals("str")) ? new Uncalculated(formula) : null;
			}
			return switch (type) {
				case "s" -> Workbook.this.texts.get(Integer.parseInt(value.strip()));
				case "b" -> value.equals("1") || value.equals("true");
				case "d" -> NumberStyle.isoTime(value);
				case "", "n" -> style.read(value.strip(), Workbook.this.countsFrom1904);
				default -> value;
			};
		}

	}

	/** One part, by the local names of its elements, which strict workbooks share. */
	private final class Xml {

		private final XMLStreamReader reader;

		Xml(String path) throws IOException {
			ZipEntry entry = Workbook.this.zip.getEntry(path.replaceFirst("^/", ""));
			if (entry == null) {
				throw new InvalidInputException("It lacks the part " + path + " of a workbook.", "Save it as .xlsx.");
			}
			XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
			factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
			// Without a DTD, these limits would only count characters such as ampersands.
			factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", 0);
			factory.setProperty("jdk.xml.totalEntitySizeLimit", 0);
			try {
				this.reader = factory.createXMLStreamReader(Workbook.this.zip.getInputStream(entry));
			}
			catch (XMLStreamException malformed) {
				throw new IOException(malformed);
			}
		}

		/** Moves to the start of the next element, unless the named one ends first. */
		boolean next(String within) throws IOException {
			try {
				while (this.reader.hasNext()) {
					this.reader.next();
					if (this.reader.isStartElement() || (this.reader.isEndElement() && is(within))) {
						return this.reader.isStartElement();
					}
				}
				return false;
			}
			catch (XMLStreamException malformed) {
				throw new IOException(malformed);
			}
		}

		boolean is(String name) {
			return this.reader.getLocalName().equals(name);
		}

		String get(String attribute) {
			return Objects.toString(this.reader.getAttributeValue(null, attribute), "");
		}

		String text() throws IOException {
			try {
				return ESCAPE.matcher(this.reader.getElementText()).replaceAll(Workbook::unescape);
			}
			catch (XMLStreamException malformed) {
				throw new IOException(malformed);
			}
		}

		/** Joins the runs of a text, without the hints for pronouncing it that follow. */
		String richText() throws IOException {
			StringBuilder text = new StringBuilder();
			boolean isHint = false;
			for (String element = this.reader.getLocalName(); next(element);) {
				isHint |= is("rPh");
				text.append((is("t") && !isHint) ? text() : "");
			}
			return text.toString();
		}

	}

}
