package io.shardgate.proxy.mysql.net;

import io.netty.buffer.ByteBuf;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Copies bytes straight from socket buffers into payloads, joining the frames of those over 16 MB. */
final class PacketFramer {
    static final int HEADER_BYTES = 4;
    static final int MAX_FRAME_BYTES = 0xFFFFFF;
    private static final byte[] EMPTY = {};

    /** Packets up to this size reserve no memory, so that a COMMIT and its reply get through when memory is short. */
    private static final int LARGEST_UNCOUNTED_BYTES = 4096;

    private final Reservation memory;

    private final List<byte[]> fullFrames = new ArrayList<>();
    private int header;
    private int headerBytes;
    private byte[] frame = EMPTY;
    private int frameBytes;
    private long packetBytes;
    private long bytesRead;
    private long reservedBytes;
    private @Nullable SqlError refusal;

    /** The framer reserves each packet's memory, and the packet's reader must release it. */
    PacketFramer(Reservation memory) {
        this.memory = memory;
    }

    /** Whether memory is reserved for a packet that hasn't fully arrived. */
    boolean isInLargePacket() {
        return reservedBytes > 0;
    }

    /** The total payload bytes read, without frame headers. */
    long bytesRead() {
        return bytesRead;
    }

    /** Returns the next packet, or null after using up the input. */
    @Nullable
    Packet next(ByteBuf input, int maxPacketBytes) {
        while (headerBytes == HEADER_BYTES || readHeader(input, maxPacketBytes)) {
            int length = header & MAX_FRAME_BYTES;
            int available = Math.min(length - frameBytes, input.readableBytes());
            if (refusal != null) {
                input.skipBytes(available);
            } else {
                input.readBytes(frame, frameBytes, available);
            }
            frameBytes += available;
            bytesRead += available;
            if (frameBytes < length) {
                return null;
            }
            headerBytes = 0;
            if (length < MAX_FRAME_BYTES) {
                return finishPacket();
            }
            if (refusal == null) {
                fullFrames.add(frame);
            }
        }
        return null;
    }

    private boolean readHeader(ByteBuf input, int maxPacketBytes) {
        if (headerBytes == 0 && input.readableBytes() >= HEADER_BYTES) {
            header = input.readIntLE();
            headerBytes = HEADER_BYTES;
        }
        for (; headerBytes < HEADER_BYTES; headerBytes++) {
            if (!input.isReadable()) {
                return false;
            }
            header = header >>> 8 | input.readByte() << 24;
        }
        int length = header & MAX_FRAME_BYTES;
        packetBytes += length;
        if (refusal == null || packetBytes > maxPacketBytes) {
            admit(length, maxPacketBytes);
        }
        // A peer reads the error only after writing its whole packet, so a refused packet is skipped, not cut off.
        frame = refusal != null ? EMPTY : new byte[length];
        frameBytes = 0;
        return true;
    }

    private void admit(int length, int maxPacketBytes) {
        try {
            if (packetBytes > maxPacketBytes) {
                throw ErrorCode.PACKET_TOO_LARGE.error();
            }
            if (packetBytes > LARGEST_UNCOUNTED_BYTES) {
                // Twice the length, because joining the frames or parsing the payload makes a copy.
                memory.add(2L * length);
                reservedBytes += 2L * length;
            }
        } catch (SqlError reason) {
            refusal = reason;
            fullFrames.clear();
            memory.add(-reservedBytes);
            reservedBytes = 0;
        }
    }

    private Packet finishPacket() {
        Packet packet = new Packet(joinFrames(), header >>> 24, reservedBytes, refusal);
        fullFrames.clear();
        frame = EMPTY;
        packetBytes = 0;
        reservedBytes = 0;
        refusal = null;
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
