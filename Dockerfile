FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/ocplab uv sync --frozen --no-dev --no-editable --compile-bytecode

FROM python:3.12-slim
COPY --from=build /opt/ocplab /opt/ocplab
# A new volume takes its owner from the folder that it covers.
RUN useradd --create-home ocplab && install -d -o ocplab /home/ocplab/lab /home/ocplab/.cache
ENV PATH=/opt/ocplab/bin:$PATH OCPLAB_HOME=/home/ocplab/lab PYTHONUNBUFFERED=1
USER ocplab
WORKDIR /home/ocplab
EXPOSE 8765
CMD ["ocplab", "serve", "--host", "0.0.0.0", "--no-link"]
