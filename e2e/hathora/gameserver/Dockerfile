FROM scratch
COPY gameserver /gameserver
CMD ["/gameserver"]
