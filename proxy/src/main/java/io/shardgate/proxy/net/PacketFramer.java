package io.shardgate.proxy.net;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Copies bytes straight from socket buffers into payloads, joining the frames of those over 16 MB. */
final class PacketFramer {
    static final int HEADER_BYTES = 4;
    static final int MAX_FRAME_BYTES = 0xFFFFFF;
    private static final byte[] EMPTY = {};

    private final List<byte[]> fullFrames = new ArrayList<>();
    private int header;
    private int headerBytes;
    private byte[] frame = EMPTY;
    private int frameBytes;
    private long packetBytes;
    private boolean skipping;

    /** Returns the next packet, or null after using up the input. */
    @Nullable
    Packet next(ByteBuf input, int maxPacketBytes) {
        while (headerBytes == HEADER_BYTES || readHeader(input, maxPacketBytes)) {
            int length = header & MAX_FRAME_BYTES;
            int available = Math.min(length - frameBytes, input.readableBytes());
            if (skipping) {
                input.skipBytes(available);
            } else {
                input.readBytes(frame, frameBytes, available);
            }
            frameBytes += available;
            if (frameBytes < length) {
                return null;
            }
            headerBytes = 0;
            if (length < MAX_FRAME_BYTES) {
                return finishPacket();
            }
            if (!skipping) {
                fullFrames.add(frame);
            }
        }
        return null;
    }

    private boolean readHeader(ByteBuf input, int maxPacketBytes) {
        for (; headerBytes < HEADER_BYTES; headerBytes++) {
            if (!input.isReadable()) {
                return false;
            }
            header = header >>> 8 | input.readByte() << 24;
        }
        int length = header & MAX_FRAME_BYTES;
        packetBytes += length;
        // A peer reads our refusal only once it has written everything, so the excess is skipped rather than cut off.
        skipping = packetBytes > maxPacketBytes;
        frame = skipping ? EMPTY : new byte[length];
        frameBytes = 0;
        return true;
    }

    private Packet finishPacket() {
        Packet packet = new Packet(skipping ? null : joinFrames(), header >>> 24);
        fullFrames.clear();
        frame = EMPTY;
        packetBytes = 0;
        return packet;
    }

    private byte[] joinFrames() {
        if (fullFrames.isEmpty()) {
            return frame;
        }
        byte[] payload = new byte[(int) packetBytes];
        fullFrames.add(frame);
        int offset = 0;
        for (byte[] part : fullFrames) {
            System.arraycopy(part, 0, payload, offset, part.length);
            offset += part.length;
        }
        return payload;
    }
}
