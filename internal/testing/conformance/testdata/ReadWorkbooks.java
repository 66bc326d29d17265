import java.io.File;
import java.io.InputStream;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

import org.apache.poi.ooxml.util.DocumentHelper;
import org.apache.poi.openxml4j.opc.OPCPackage;
import org.apache.poi.openxml4j.opc.PackageAccess;
import org.apache.poi.ss.usermodel.DataFormatter;
import org.apache.poi.ss.usermodel.DateUtil;
import org.apache.poi.ss.util.CellReference;
import org.apache.poi.xssf.eventusermodel.XSSFReader;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/**
 * Reads the workbooks that its arguments name with Apache POI, and prints JSON as read_workbooks.js does. It adds the
 * first row as POI formats it.
 *
 * POI opens the archive, finds the parts, reads the addresses, tells dates from numbers and formats them. The XML is walked
 * here, as with any use of XSSFReader. XSSFWorkbook would do that too, but Debian 12's build lacks its schemas.
 */
class ReadWorkbooks {
    record Format(int id, String code) {}

    public static void main(String[] paths) throws Exception {
        StringJoiner books = list();
        for (String path : paths) {
            OPCPackage book = OPCPackage.open(new File(path), PackageAccess.READ);
            books.add(read(book));
            book.revert();
        }
        System.out.println("{\"POI\":" + books + "}");
    }

    static String read(OPCPackage book) throws Exception {
        XSSFReader reader = new XSSFReader(book);
        List<Format> formats = readFormats(parse(reader.getStylesData()));
        List<Element> sheet = elements(parse(reader.getSheetsData().next()), "row");
        StringJoiner rows = list();
        for (Element row : sheet) {
            List<String> cells = new ArrayList<>();
            for (Element cell : elements(row, "c")) {
                while (cells.size() < new CellReference(cell.getAttribute("r")).getCol()) {
                    cells.add(quote("empty"));
                }
                cells.add(quote(valueOf(cell, formats.get(number(cell, "s")))));
            }
            rows.add(cells.toString());
        }
        StringJoiner shown = list();
        for (Element cell : elements(sheet.get(0), "c")) {
            shown.add(quote(show(cell, formats.get(number(cell, "s")))));
        }
        String description = book.getPackageProperties().getDescriptionProperty().orElse("");
        return "{\"rows\":" + rows + ",\"shown\":" + shown + ",\"description\":" + quote(description) + "}";
    }

    /** Returns the number format of each style. */
    static List<Format> readFormats(Element styles) {
        Map<Integer, String> codes = new HashMap<>();
        for (Element format : elements(styles, "numFmt")) {
            codes.put(number(format, "numFmtId"), format.getAttribute("formatCode"));
        }
        List<Format> formats = new ArrayList<>();
        for (Element style : elements(elements(styles, "cellXfs").get(0), "xf")) {
            int id = number(style, "numFmtId");
            formats.add(new Format(id, codes.get(id)));
        }
        return formats;
    }

    static String valueOf(Element cell, Format format) {
        String value = cell.getTextContent();
        switch (cell.getAttribute("t")) {
        case "inlineStr":
            return "text " + value;
        case "b":
            return "bool " + value.equals("1");
        default:
            if (!DateUtil.isADateFormat(format.id, format.code)) {
                return "number " + value;
            }
            return "time " + Math.round((Double.parseDouble(value) + LocalDate.of(1899, 12, 30).toEpochDay()) * 86400e3);
        }
    }

    static String show(Element cell, Format format) {
        if (cell.hasAttribute("t")) { // only a number has a format
            return valueOf(cell, format);
        }
        return new DataFormatter(Locale.US).formatRawCellContents(Double.parseDouble(cell.getTextContent()), format.id, format.code);
    }

    static Element parse(InputStream part) throws Exception {
        return DocumentHelper.readDocument(part).getDocumentElement();
    }

    static List<Element> elements(Element parent, String name) {
        NodeList nodes = parent.getElementsByTagName(name);
        List<Element> found = new ArrayList<>();
        for (int i = 0, count = nodes.getLength(); i < count; i++) {
            found.add((Element) nodes.item(i));
        }
        return found;
    }

    static int number(Element element, String attribute) {
        return Integer.parseInt(element.getAttribute(attribute));
    }

    static StringJoiner list() {
        return new StringJoiner(",", "[", "]");
    }

    static String quote(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            boolean plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
            json.append(plain ? String.valueOf(c) : String.format("\\u%04x", (int) c));
        }
        return json.append('"').toString();
    }
}
