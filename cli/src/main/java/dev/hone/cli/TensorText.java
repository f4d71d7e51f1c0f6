package dev.hone.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import java.math.BigDecimal;
import java.util.StringJoiner;
import java.util.stream.LongStream;

/** Shows tensors as nested lists. */
final class TensorText {
    /** A tensor of more elements than this shows only the ends of each axis. */
    private static final int MAX_SHOWN = 1000;

    private static final int END = 3;

    private TensorText() {}

    static String of(Tensor tensor) {
        return text(tensor, 0, 0);
    }

    private static String text(Tensor tensor, int axis, long offset) {
        TensorType type = tensor.type();
        if (axis == type.rank()) {
            return tensor.elements().text(offset);
        }
        StringJoiner parts = new StringJoiner(axis == type.rank() - 1 ? ", " : ",\n" + " ".repeat(axis + 1), "[", "]");
        long size = type.size(axis);
        boolean cut = type.count() > MAX_SHOWN && size > 2 * END;
        for (long index = 0; index < size; index++) {
            if (cut && index == END) {
                parts.add("...");
                index = size - END;
            }
            parts.add(text(tensor, axis + 1, offset + index * type.stride(axis)));
        }
        return parts.toString();
    }

    /** Every element. JSON has no NaN or infinity, so those are strings. */
    static JsonNode json(Tensor tensor) {
        return json(tensor, 0, 0);
    }

    private static JsonNode json(Tensor tensor, int axis, long offset) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        TensorType type = tensor.type();
        if (axis < type.rank()) {
            ArrayNode list = nodes.arrayNode();
            LongStream.range(0, type.size(axis))
                    .forEach(index -> list.add(json(tensor, axis + 1, offset + index * type.stride(axis))));
            return list;
        }
        Elements elements = tensor.elements();
        if (type.element() == ElementType.BOOL) {
            return nodes.booleanNode(elements.integer(offset) != 0);
        }
        return Double.isFinite(elements.get(offset))
                ? nodes.numberNode(new BigDecimal(elements.text(offset)))
                : nodes.textNode(elements.text(offset));
    }
}
